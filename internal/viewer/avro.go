package viewer

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/twmb/avro"

	container "millrace/record/avro"
)

// maxAvroValues is how many values one record may have. Nulls take no bytes, so the size of a block does not bound them.
const maxAvroValues = 200_000

// An avroFile decodes values into the forms in which they are shown.
type avroFile struct {
	*container.File
	schema *avro.Schema
	block  []byte // what is left of it
	left   int64  // values in block
	values int    // of the record being read
}

func (r *reading) openAvro() (f *avroFile, err error) {
	f = &avroFile{}
	opts := []avro.SchemaOpt{avro.WithLaxNames(nil)}
	for _, kind := range []string{"int", "long", "bytes", "fixed", ""} { // only a hook that names a type gets its logical values raw
		opts = append(opts, avro.CustomType{AvroType: kind, Decode: f.show})
	}
	r.source.allowRecord()
	f.File, err = container.Open(r.open())
	if r.source.fence = 0; err != nil {
		return nil, err
	}
	f.MaxBlock = MaxRecord
	if f.schema, err = avro.Parse(f.Schema(), opts...); err != nil {
		return nil, fmt.Errorf("it is not an Avro file with a schema: %w", err)
	}
	return f, nil
}

func (f *avroFile) next() (datum any, err error) {
	for f.left == 0 {
		if f.left, f.block, err = f.Block(); err != nil {
			return nil, err
		}
	}
	f.left--
	if f.block, err = f.schema.Decode(f.block, &datum); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return datum, err
}

func (f *avroFile) show(v any, node *avro.SchemaNode) (any, error) {
	if f.values++; f.values > maxAvroValues {
		return nil, errLongRecord
	}
	switch v := v.(type) {
	case []byte:
		switch {
		case node.LogicalType == "decimal" && len(v) <= MaxCell && node.Scale <= MaxCell:
			return jsontext.Value(avro.RatFromBytes(v, node.Scale).FloatString(node.Scale)), nil
		case node.LogicalType == "uuid" && len(v) == len(uuid.Nil):
			return uuid.UUID(v).String(), nil
		}
		return "0x" + hex.EncodeToString(v[:min(len(v), MaxCell)]), nil
	case int32:
		return moment(int64(v), node.LogicalType), nil
	case int64:
		return moment(v, node.LogicalType), nil
	case float32:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return fmt.Sprint(v), nil
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v), nil
		}
	}
	return v, nil
}

// moment returns a number as the date or time that its logical type makes of it, if any.
func moment(n int64, logicalType string) any {
	const clock = "15:04:05.999999999"
	const local, zoned = time.DateOnly + " " + clock, time.DateOnly + " " + clock + "Z"
	switch logicalType {
	case "date":
		return time.Unix(n*24*60*60, 0).UTC().Format(time.DateOnly)
	case "time-millis":
		return time.UnixMilli(n).UTC().Format(clock)
	case "time-micros":
		return time.UnixMicro(n).UTC().Format(clock)
	case "timestamp-millis":
		return time.UnixMilli(n).UTC().Format(zoned)
	case "timestamp-micros":
		return time.UnixMicro(n).UTC().Format(zoned)
	case "timestamp-nanos":
		return time.Unix(0, n).UTC().Format(zoned)
	case "local-timestamp-millis":
		return time.UnixMilli(n).UTC().Format(local)
	case "local-timestamp-micros":
		return time.UnixMicro(n).UTC().Format(local)
	case "local-timestamp-nanos":
		return time.Unix(0, n).UTC().Format(local)
	}
	return n
}

func avroCell(v any) *string {
	switch v := v.(type) {
	case nil:
		return nil
	case string:
		return cellOf([]byte(v))
	}
	text, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return new(err.Error())
	}
	return cellOf(text)
}

func (r *reading) avroTable() error {
	f, err := r.openAvro()
	if err != nil {
		return err
	}
	t, fields := r.tabulate(), f.schema.Root().Fields
	for _, field := range fields {
		t.put(nil, field.Name, nil)
	}
	for more := true; more; f.values = 0 {
		datum, err := f.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("record %d: %w", t.offered+1, err)
		}
		more = t.offer(t.offered+1, func() (cells []*string) {
			members, isRecord := datum.(map[string]any)
			if !isRecord || len(fields) == 0 {
				return t.put(nil, "value", avroCell(datum))
			}
			for _, field := range fields[:min(len(fields), MaxColumns)] {
				cells = append(cells, avroCell(members[field.Name]))
			}
			return cells
		})
	}
	return nil
}

func (r *reading) avroSchema() error {
	f, err := r.openAvro()
	if err != nil {
		return err
	}
	return r.indented(strings.NewReader(f.Schema()))
}
