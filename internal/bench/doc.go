// Package bench measures the real binary, from socket to socket, beside its
// peers. `make bench` runs it; docs/performance.md has the method and the figures.
package bench
