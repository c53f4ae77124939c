// Package lookups holds the services that look keys up in a table in memory.
package lookups
