package text

// maxDictionary is the limit on a file of mappings, terms or patterns.
const maxDictionary = 16 << 20

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }
