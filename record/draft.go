package record

// A Notice marks a row that is read without an error of its own, but probably not as it was meant.
type Notice struct {
	Line    int
	Row     string // its values as they were read, cut short if long
	Message string
	// Property and Value are a setting of the reader that would put it right, if there is one.
	Property, Value string
}

// Noticing returns the function that takes a reader's notices, or nil if nobody wants them. A preview does.
func Noticing(src Source) func(Notice) {
	if taker, ok := src.(interface{ Notice(Notice) }); ok {
		return taker.Notice
	}
	return nil
}

// Inferring reports whether src is read only to infer a schema from it. A reader then ignores the schema that it is set to use.
func Inferring(src Source) bool {
	_, ok := src.(interface{ Inferring() })
	return ok
}
