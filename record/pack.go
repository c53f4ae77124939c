package record

import "encoding/binary"

// Packer turns rows into bytes and back with nothing lost, so that a processor can set them aside outside memory.
// Only the Packer that wrote the bytes can read them, and they must be unchanged. The zero value is ready.
type Packer struct {
	schemas []*Schema
	numbers map[*Schema]int
}

// Append appends r to dst.
func (p *Packer) Append(dst []byte, r *Record) []byte {
	number, known := p.numbers[r.schema]
	if !known {
		if p.numbers == nil {
			p.numbers = map[*Schema]int{}
		}
		number = len(p.schemas)
		p.numbers[r.schema], p.schemas = number, append(p.schemas, r.schema)
	}
	dst = binary.AppendVarint(binary.AppendVarint(dst, int64(number)), int64(r.Line))
	return p.AppendValues(p.appendValue(dst, r.origin), r.values)
}

const packedFlag = 0x80

func (p *Packer) appendValue(dst []byte, v Value) []byte {
	head := byte(v.kind)
	if v.flag {
		head |= packedFlag
	}
	if dst = append(dst, head); v.kind == KindRecord {
		return p.Append(dst, v.Record())
	}
	dst = binary.AppendVarint(dst, v.n)
	switch {
	case v.kind.IsNested():
		return p.AppendValues(dst, v.children())
	case v.kind.IsTemporal():
		return binary.AppendVarint(dst, int64(v.nanos))
	}
	return append(dst, v.Bytes()...)
}

// AppendValues appends values that belong to no record.
func (p *Packer) AppendValues(dst []byte, values []Value) []byte {
	for _, v := range values {
		dst = p.appendValue(dst, v)
	}
	return dst
}

// Unpack returns the row that Append wrote. It refers to data, and to memory from a.
func (p *Packer) Unpack(a *Arena, data []byte) *Record {
	return (&unpacker{p.schemas, a, data}).record()
}

// UnpackValues is Unpack for what AppendValues wrote. It fills into, which may be shorter than that.
func (p *Packer) UnpackValues(a *Arena, data []byte, into []Value) {
	(&unpacker{p.schemas, a, data}).fill(into)
}

type unpacker struct {
	schemas []*Schema
	arena   *Arena
	data    []byte
}

func (u *unpacker) int() int64 {
	n, size := binary.Varint(u.data)
	u.data = u.data[size:]
	return n
}

func (u *unpacker) record() *Record {
	r := u.arena.Record(u.schemas[u.int()])
	r.Line = int(u.int())
	r.origin = u.value()
	u.fill(r.values)
	return r
}

func (u *unpacker) fill(values []Value) []Value {
	for i := range values {
		values[i] = u.value()
	}
	return values
}

func (u *unpacker) value() Value {
	v := Value{tag: tag{kind: Kind(u.data[0] &^ packedFlag), flag: u.data[0]&packedFlag != 0}}
	if u.data = u.data[1:]; v.kind == KindRecord {
		return RecordValue(u.record())
	}
	v.n = u.int()
	switch {
	case v.kind.IsNested():
		v.ptr = holding(v.kind, u.fill(u.arena.Values(int(v.n)))).ptr
	case v.kind.IsTemporal():
		v.nanos = int32(u.int())
	case v.hasBytes():
		v.ptr, u.data = viewing(v.kind, u.data[:v.n]).ptr, u.data[v.n:]
	}
	return v
}
