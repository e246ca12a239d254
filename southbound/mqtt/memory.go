package mqtt

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/southbound"
)

// record is what a source must know of its session after a restart.
type record struct {
	// OwnID is the client ID that this gateway uses unless it is given one.
	OwnID string `json:"own_id"`
	// ClientID is the one that the session is under.
	ClientID string `json:"client_id"`
	// Filters are all that the session has had. MQTT cannot list them.
	Filters []string `json:"filters"`
	// QoS0 says that messages came that the broker would not have kept for us.
	QoS0 bool `json:"qos0,omitempty"`
}

// memory keeps the record in a file. While the disk is full it serves from RAM.
type memory struct {
	path, site, givenID string // With no path, nothing is kept.

	mu     sync.Mutex
	record record
	loaded bool
	dirty  bool
}

func newMemory(setup southbound.Setup, givenID string) *memory {
	if setup.Dir == "" {
		return &memory{givenID: givenID}
	}
	return &memory{path: filepath.Join(setup.Dir, url.PathEscape(setup.Name)+".session.json"), site: setup.Site, givenID: givenID}
}

// load returns the record, and makes one at the first start.
func (m *memory) load() record {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.loaded {
		return m.record
	}
	m.loaded = true
	text, err := os.ReadFile(m.path)
	if err == nil && json.Unmarshal(text, &m.record) == nil && m.record.OwnID != "" {
		return m.record
	}
	m.record, m.dirty = record{OwnID: clientID(rand.Text())}, true
	if m.write() != nil { // An ID that cannot be kept must come out the same next time.
		m.record.OwnID = clientID(m.fingerprint())
	}
	return m.record
}

// inUse returns the client ID to connect with.
func (m *memory) inUse() string { return cmp.Or(m.givenID, m.load().OwnID) }

// update changes the record. It writes only if the file is behind.
func (m *memory) update(change func(*record)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.record
	change(&m.record)
	if old.ClientID != m.record.ClientID || old.QoS0 != m.record.QoS0 || !slices.Equal(old.Filters, m.record.Filters) {
		m.dirty = true
	}
	return m.write()
}

func (m *memory) write() error {
	if !m.dirty || m.path == "" {
		return nil
	}
	text, err := json.Marshal(m.record)
	if err == nil {
		err = fsutil.WriteFile(m.path, append(text, '\n'), 0o600)
	}
	m.dirty = err != nil
	return err
}

// fingerprint tells this source from any other without writing anything. Any
// part may be missing.
func (m *memory) fingerprint() string {
	machine, _ := os.ReadFile("/etc/machine-id")
	host, _ := os.Hostname()
	path, _ := filepath.Abs(m.path)
	interfaces, _ := net.Interfaces()
	var addresses []string
	for _, each := range interfaces {
		if a := each.HardwareAddr; len(a) > 0 && a[0]&2 == 0 { // Not made up by software.
			addresses = append(addresses, a.String())
		}
	}
	slices.Sort(addresses)
	return fmt.Sprintf("%q %q %q %q %q", machine, host, addresses, m.site, path)
}

// clientID makes 23 letters and digits, which every broker must accept.
func clientID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("taglift%x", sum[:8])
}
