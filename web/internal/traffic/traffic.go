// Package traffic estimates how many bytes a day each sink of a plan would send,
// by rendering sample messages as the sink would.
package traffic

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

const (
	secondsPerDay = 24 * 60 * 60
	// large is the daily volume from which batching is offered.
	large = 100 << 20
)

// Estimate is a sink's daily volume: message bodies, without the broker's own
// headers, the tags' descriptions or resends.
type Estimate struct {
	Sink        string  `json:"sink"`
	BytesPerDay float64 `json:"bytes_per_day"`
	// Measured names the sources and streams whose rate comes from their latest
	// messages, Polled those taken to deliver every tag at each interval, and
	// Unknown those that are not counted.
	Measured []string `json:"measured,omitempty"`
	Polled   []string `json:"polled,omitempty"`
	Unknown  []string `json:"unknown,omitempty"`
	// Offer is given for a large volume that batching would halve at least.
	Offer *Offer `json:"offer,omitempty"`
}

// Offer is a value for a sink's `batch`, and the volume with it.
type Offer struct {
	Batch       map[string]string `json:"batch"`
	BytesPerDay float64           `json:"bytes_per_day"`
}

// Estimates returns one for each sink, by name.
func (s Sampler) Estimates() (all []Estimate) {
	byStream := map[string][]flow{}
	for _, name := range slices.Sorted(maps.Keys(s.Plan.Config.Sinks)) {
		sink, settings, e := s.Plan.Config.Sinks[name], s.Plan.SinkSettings(name), Estimate{Sink: name}
		if sink.Type == "central" {
			continue // It is sent no RDF, which is all that can be estimated.
		}
		var flows []flow
		for _, stream := range sink.From {
			if byStream[stream] == nil {
				byStream[stream] = s.flows(stream)
			}
			flows = append(flows, byStream[stream]...)
		}
		for _, f := range flows {
			names := map[basis]*[]string{measured: &e.Measured, polled: &e.Polled, unknown: &e.Unknown}[f.basis]
			if !slices.Contains(*names, f.name) {
				*names = append(*names, f.name)
			}
		}
		e.BytesPerDay = volume(flows, settings.Format, settings.Batch)
		if e.BytesPerDay >= large && sink.Type != "file" && sink.Type != "stdout" {
			batch := northbound.Batch{MaxMessages: 200, MaxSize: 1 << 20, Wait: 5 * time.Second, Compression: "zstd"}
			if less := volume(flows, settings.Format, &batch); less <= e.BytesPerDay/2 {
				e.Offer = &Offer{map[string]string{"max_messages": "200", "wait": batch.Wait.String(), "compression": batch.Compression}, less}
			}
		}
		all = append(all, e)
	}
	return all
}

func volume(flows []flow, format message.Format, batch *northbound.Batch) (perDay float64) {
	var rate float64
	for _, f := range flows {
		rate += f.perSecond
	}
	for _, f := range flows {
		if len(f.sample) > 0 {
			perDay += meanSize(f.sample, rate, format, batch) * f.perSecond * secondsPerDay
		}
	}
	return perDay
}

// meanSize returns the bytes sent for each message, at a rate of messages a second.
func meanSize(sample []*message.Message, rate float64, format message.Format, batch *northbound.Batch) float64 {
	renderer, total := message.NewRenderer(format), 0
	var body []byte
	if batch == nil {
		for _, m := range sample {
			body, _ = renderer.AppendDocument(body[:0], m) // What the format cannot hold is not sent.
			total += len(body)
		}
		return float64(total) / float64(len(sample))
	}
	most, held := min(batch.MaxMessages, 1+int(rate*batch.Wait.Seconds())), 0
	size := compressedSize(batch.Compression)
	for i, m := range sample {
		if held++; held == 1 {
			body = renderer.StartLog(body[:0])
		}
		body, _ = renderer.AppendToLog(append(body, "# "+m.ID.String()+"\n"...), m) // As above.
		if held >= most || len(body) >= batch.MaxSize || i == len(sample)-1 {
			total, held = total+size(body), 0
		}
	}
	return float64(total) / float64(len(sample))
}

func compressedSize(compression string) func([]byte) int {
	var w interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	switch compression {
	case "gzip":
		w = gzip.NewWriter(nil)
	case "zstd":
		w, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // The options are valid.
	default:
		return func(body []byte) int { return len(body) }
	}
	return func(body []byte) int {
		var out bytes.Buffer
		w.Reset(&out)
		_, _ = w.Write(body) // A Buffer does not fail.
		w.Close()
		return out.Len()
	}
}
