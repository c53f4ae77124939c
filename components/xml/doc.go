// Package xml holds the types that read, split and check XML documents. None of them reads an external entity or DTD.
package xml
