package config

import "path/filepath"

// Central makes the file a worker's. The central tier decodes its keys.
type Central struct {
	Options *Section `yaml:",rest"`
}

// checkCentral refuses what only a gateway has.
func (c *Config) checkCentral() {
	// The folder has only the socket for commands, and workers' files may stand side by side.
	c.Store.Dir = filepath.Join(c.Store.Dir, "worker-"+filepath.Base(c.Rest.file))
	for _, key := range []string{"sources", "sinks", "sql", "tags", "rules"} {
		if c.Rest.Has(key) {
			c.Rest.Errorf(key, "a worker has none, as it reads what the sites send and writes to JetStream; remove this, or `central`")
		}
	}
	if c.WriterOf(DefaultStream) != "" {
		c.Rest.Errorf("streams", "%s is the name of what the sites send, so no stream can write it", DefaultStream)
	}
}
