// Package caching holds the embedded map cache, and the processors that remember or signal through a map cache.
package caching
