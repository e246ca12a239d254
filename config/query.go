package config

import "time"

// Query bounds the queries that are asked of a gateway.
type Query struct {
	Timeout time.Duration `yaml:"timeout"`
	// MaxMemory is for each query: its data, and what evaluating it holds.
	MaxMemory  int64 `yaml:"max_memory,size"`
	Concurrent int   `yaml:"concurrent"`
}

// DefaultQuery returns the limits that hold unless the file has others.
func DefaultQuery() Query {
	return Query{Timeout: 30 * time.Second, MaxMemory: 128 << 20, Concurrent: 2}
}

func (c *Config) checkQuery() {
	if q := c.Query; q.Timeout < time.Millisecond || q.Timeout > time.Hour {
		c.Rest.Errorf("query.timeout", "must be from 1ms to 1h")
	}
	if c.Query.MaxMemory < 1<<20 {
		c.Rest.Errorf("query.max_memory", "must be at least 1MiB")
	}
	if n := c.Query.Concurrent; n < 1 || n > 64 {
		c.Rest.Errorf("query.concurrent", "must be from 1 to 64")
	}
}
