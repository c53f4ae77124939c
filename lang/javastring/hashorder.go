package javastring

import (
	"cmp"
	"slices"
)

// SortByHash puts items in the order that a Java hash table has, once their keys were added to it one by one.
func SortByHash[T any](items []T, key func(T) string) {
	buckets := uint32(16)
	for len(items) > int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(item T) uint32 {
		h := uint32(Hash(key(item)))
		return (h ^ h>>16) % buckets
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(bucket(a), bucket(b)) })
}
