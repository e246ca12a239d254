package mqtt

import (
	"slices"

	"github.com/taglift/taglift/tag"
)

// Reread implements southbound.Rereader.
func (s *source) Reread(topic string, payload []byte) ([]tag.Reading, error) {
	s.rereading.Lock()
	defer s.rereading.Unlock()
	readings, err := s.spare.Decode(topic, payload)
	return slices.Clone(readings), err
}
