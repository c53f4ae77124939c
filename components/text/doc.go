// Package text holds the processors that search, change, split and parse content as text or plain bytes.
package text
