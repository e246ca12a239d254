package kinesis

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// codec undoes and redoes the compression of the forwarder's batches. It keeps
// what is costly to make, and runs no goroutine.
type codec struct {
	name string // as in batch.compression

	zstdReader *zstd.Decoder
	zstdWriter *zstd.Encoder
	gzipWriter *gzip.Writer
}

func (c *codec) decode(data []byte) (_ []byte, err error) {
	switch c.name {
	case "zstd":
		if c.zstdReader == nil {
			if c.zstdReader, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return nil, err
			}
		}
		return c.zstdReader.DecodeAll(data, nil)
	case "gzip":
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	}
	return data, nil
}

func (c *codec) encode(text []byte) (_ []byte, err error) {
	switch c.name {
	case "zstd":
		if c.zstdWriter == nil {
			if c.zstdWriter, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)); err != nil {
				return nil, err
			}
		}
		return c.zstdWriter.EncodeAll(text, nil), nil
	case "gzip":
		if c.gzipWriter == nil {
			c.gzipWriter = gzip.NewWriter(nil)
		}
		var data bytes.Buffer
		c.gzipWriter.Reset(&data)
		if _, err := c.gzipWriter.Write(text); err != nil {
			return nil, err
		}
		err = c.gzipWriter.Close()
		return data.Bytes(), err
	}
	return text, nil
}
