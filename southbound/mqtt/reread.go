package mqtt

import (
	"errors"

	"github.com/taglift/taglift/tag"
)

// Reread implements southbound.Rereader.
func (s *source) Reread(topic string, payload []byte) ([]tag.Reading, error) {
	events, err := s.reader.Reread(topic, payload)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	if len(events[0].Readings) == 0 {
		return nil, errors.New("it holds RDF, and no readings")
	}
	return events[0].Readings, nil
}
