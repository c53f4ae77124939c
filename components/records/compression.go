package records

import "io"

// compressing is an encoder whose output goes through a compressor.
type compressing struct {
	encoder
	packer io.Closer
}

func (c compressing) Close() error {
	if err := c.encoder.Close(); err != nil {
		return err
	}
	return c.packer.Close()
}
