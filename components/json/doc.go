// Package json holds the types that read, split, reshape and validate JSON documents.
package json
