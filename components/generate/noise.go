package generate

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
)

// noise is an endless stream of random bytes or text, which ends with an error when the processor stops.
// The same seed and the same read sizes give the same stream.
type noise struct {
	ctx    context.Context
	source rand.PCG
	text   bool
}

var asText = func() (table [256]byte) {
	const alphabet = "\t\n !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ^_abcdefghijklmnopqrstuvwxyz"
	for i := range table {
		table[i] = alphabet[i%len(alphabet)]
	}
	return table
}()

func (n *noise) Read(p []byte) (int, error) {
	if err := n.ctx.Err(); err != nil {
		return 0, err
	}
	rest := p
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, n.source.Uint64())
	}
	for i := range rest {
		rest[i] = byte(n.source.Uint64())
	}
	if n.text {
		for i, b := range p {
			p[i] = asText[b]
		}
	}
	return len(p), nil
}
