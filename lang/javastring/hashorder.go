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
	sortByBucket(items, buckets, func(item T) int32 { return Hash(key(item)) })
}

// SortAsProperties puts a component's added properties in the order that NiFi goes through them: that of a
// concurrent hash table of their descriptors, which also holds so many other properties.
func SortAsProperties[T any](items []T, others int, name func(T) string) {
	buckets := uint32(16)
	for len(items)+others >= int(buckets/4*3) {
		buckets *= 2
	}
	sortByBucket(items, buckets, func(item T) int32 { return 287 + 47*Hash(name(item)) })
}

func sortByBucket[T any](items []T, buckets uint32, hash func(T) int32) {
	bucket := func(item T) uint32 {
		h := uint32(hash(item))
		return (h ^ h>>16) % buckets
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(bucket(a), bucket(b)) })
}
