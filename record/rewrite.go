package record

import (
	"errors"
	"io"
)

// Rewrite writes all of src's records to w, and returns how many there were. prepare, if not nil, sees the Writer
// before its first row. A processor that routes records has more help from proc.Records.
func Rewrite(w io.Writer, src Source, reading Reading, writing Writing, prepare func(Writer)) (count int64, err error) {
	reader, err := reading.NewReader(src)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	schema, err := writing.Schema(src, reader.Schema())
	if err != nil {
		return 0, err
	}
	writer, err := writing.NewWriter(w, schema, src)
	if err != nil {
		return 0, err
	}
	if prepare != nil {
		prepare(writer)
	}
	for batch := new(Batch); ; count += int64(batch.Len()) {
		if err = reader.Read(batch); errors.Is(err, io.EOF) {
			return count, writer.Close()
		} else if err == nil {
			err = writer.Write(batch.Rows())
		}
		if err != nil {
			return count, err
		}
	}
}
