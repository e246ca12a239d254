package payload

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/taglift/taglift/internal/quantity"
)

// maxInflated bounds a batch of RDF once it is decompressed, and max_payload.
const maxInflated = 64 << 20

// inflater undoes compression. It keeps what is costly to make, and runs no goroutine.
type inflater struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

// inflate returns data without its encoding. With sniff, data that has no header
// to name one is known by its first bytes, with which no text starts.
func (f *inflater) inflate(data []byte, encoding string, sniff bool, limit int) ([]byte, error) {
	var r io.Reader
	var err error
	switch name := strings.ToLower(strings.TrimSpace(encoding)); {
	case name == "gzip" || name == "x-gzip" || sniff && bytes.HasPrefix(data, []byte("\x1f\x8b\x08")):
		encoding, r, err = "gzip", &f.gzip, f.gzip.Reset(bytes.NewReader(data))
	case name == "zstd" || sniff && bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		if f.zstd == nil {
			if f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxInflated)); err != nil {
				return nil, err
			}
		}
		encoding, r, err = "zstd", f.zstd, f.zstd.Reset(bytes.NewReader(data))
	case name == "br" || name == "deflate" || name == "compress" || name == "lz4" || name == "snappy":
		return nil, fmt.Errorf("the content encoding is %s, and only gzip and zstd are read", name)
	default: // AMQP's senders often name a character set here.
		return data, nil
	}
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("as %s: %w", encoding, err)
	case len(data) > limit:
		return nil, fmt.Errorf("as %s: it holds more than %s", encoding, quantity.Size(int64(limit)))
	}
	return data, nil
}
