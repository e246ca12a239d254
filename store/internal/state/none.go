package state

// None is a DB that keeps nothing.
type None struct{}

// Load implements DB.
func (None) Load() (map[string][]byte, error) { return map[string][]byte{}, nil }

// Save implements DB.
func (None) Save(map[string][]byte) error { return nil }

// Close implements DB.
func (None) Close() error { return nil }
