package record

// Framing is an optional interface of a Writer whose format puts something round a set, such as JSON's array.
type Framing interface {
	// OmitFrame makes the Writer write one record by itself. It must be called before Write.
	OmitFrame()
}

// OmitFrame calls w's [Framing.OmitFrame], if it has one.
func OmitFrame(w any) {
	if f, ok := w.(Framing); ok {
		f.OmitFrame()
	}
}
