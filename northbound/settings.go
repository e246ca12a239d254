package northbound

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
)

// Settings are the options that every sink has. A zero field is its default.
type Settings struct {
	Format message.Format `yaml:"format"`
	// Skolemize and Envelope are as in message.Wrapping.
	Skolemize bool `yaml:"skolemize"`
	Envelope  bool `yaml:"envelope"`
	// MaxInFlight and MaxInFlightSize bound the records that await an outcome.
	MaxInFlight     int `yaml:"max_in_flight"`
	MaxInFlightSize int `yaml:"max_in_flight_size,size"`
	// MaxRate caps the bytes sent in a second.
	MaxRate int `yaml:"max_rate,size"`
	// Drain is "in_order" or "live_first".
	Drain string `yaml:"drain"`
	Batch *Batch `yaml:"batch"`
}

// Batch has each record hold an RDF Message Log.
type Batch struct {
	MaxMessages int `yaml:"max_messages"`
	MaxSize     int `yaml:"max_size,size"` // before compression
	// Wait is how long a message may wait for its batch to fill.
	Wait time.Duration `yaml:"wait"`
	// Compression is "none", "zstd" or "gzip".
	Compression string `yaml:"compression"`
}

// UnmarshalText reads the short form, which is MaxMessages alone.
func (b *Batch) UnmarshalText(text []byte) (err error) {
	if b.MaxMessages, err = strconv.Atoi(string(text)); err != nil || b.MaxMessages < 1 {
		return errors.New("expected a number of messages, or keys such as {max_messages: 100, compression: zstd}")
	}
	return nil
}

const (
	inOrder       = "in_order"
	liveFirst     = "live_first"
	noCompression = "none"

	mostMessages = 65536
	mostBytes    = 256 << 20
)

// Check reports what is wrong with settings that were decoded from options,
// and fills in the defaults.
func (s *Settings) Check(options Options) {
	count := func(key string, n int) {
		if (n != 0 || options.Has(key)) && (n < 1 || n > mostMessages) {
			options.Errorf(key, "must be from 1 to %d", mostMessages)
		}
	}
	size := func(key string, n int) {
		if (n != 0 || options.Has(key)) && (n < 1<<10 || n > mostBytes) {
			options.Errorf(key, "must be from 1 KiB to %s", quantity.Size(mostBytes))
		}
	}
	choice := func(key, value string, known ...string) {
		if value != "" && !slices.Contains(known, value) {
			options.Errorf(key, "unknown value %q%s", value, suggest.Hint(value, known))
		}
	}
	if s.Envelope && !s.Format.HasGraphs() {
		options.Errorf("envelope", "puts each message in a named graph, which %s cannot hold; use another format, such as trig", s.Format)
	}
	count("max_in_flight", s.MaxInFlight)
	size("max_in_flight_size", s.MaxInFlightSize)
	if options.Has("max_rate") && s.MaxRate < 1 {
		options.Errorf("max_rate", "must be at least 1 byte a second; leave it out for no cap")
	}
	choice("drain", s.Drain, inOrder, liveFirst)
	if b := s.Batch; b != nil {
		count("batch.max_messages", b.MaxMessages)
		size("batch.max_size", b.MaxSize)
		choice("batch.compression", b.Compression, noCompression, "zstd", "gzip")
	}
	*s = s.withDefaults()
}

func (s Settings) withDefaults() Settings {
	s.MaxInFlight = cmp.Or(s.MaxInFlight, 256)
	s.MaxInFlightSize = cmp.Or(s.MaxInFlightSize, 4<<20)
	s.Drain = cmp.Or(s.Drain, inOrder)
	if b := s.Batch; b != nil {
		s.Batch = &Batch{
			MaxMessages: cmp.Or(b.MaxMessages, 100),
			MaxSize:     cmp.Or(b.MaxSize, 1<<20),
			Wait:        b.Wait,
			Compression: cmp.Or(b.Compression, noCompression),
		}
	}
	return s
}
