package record

// Reserve draws on the memory budget for as long as src is being read, if src offers a way to.
// A reader asks before it holds something as large as the content.
func Reserve(src Source, bytes int64) error {
	if budget, ok := src.(interface{ Reserve(bytes int64) error }); ok {
		return budget.Reserve(bytes)
	}
	return nil
}
