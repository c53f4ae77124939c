package proc

// Reserve is [Ctx.Reserve] for a service that is given only the FlowFile, such as a record reader.
func (f *File) Reserve(bytes int64) error { return f.s.reserve(bytes) }
