// Package recordops holds the processors that change, check, enrich, merge and sample records.
package recordops
