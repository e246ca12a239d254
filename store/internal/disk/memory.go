package disk

import (
	"bytes"
	"io/fs"
	"sync"
)

// Memory is a Folder that is on no disk. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	files map[string]*memoryFile
}

type memoryFile struct {
	mu   sync.RWMutex
	data []byte
}

// List implements Folder.
func (m *Memory) List() (map[string]int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sizes := map[string]int64{}
	for name, f := range m.files {
		f.mu.RLock()
		sizes[name] = int64(len(f.data))
		f.mu.RUnlock()
	}
	return sizes, nil
}

// Create implements Folder.
func (m *Memory) Create(name string) (File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files == nil {
		m.files = map[string]*memoryFile{}
	}
	m.files[name] = new(memoryFile)
	return m.files[name], nil
}

// Open implements Folder.
func (m *Memory) Open(name string) (File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.files[name]; f != nil {
		return f, nil
	}
	return nil, fs.ErrNotExist
}

// Remove implements Folder.
func (m *Memory) Remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, name)
	return nil
}

// Sync implements Folder.
func (*Memory) Sync() error { return nil }

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *memoryFile) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.data = append(f.data, p...)
	return len(p), nil
}

func (*memoryFile) Close() error { return nil }
func (*memoryFile) Sync() error  { return nil }
func (*memoryFile) DropCache()   {}
