// Package config reads gateway.yaml. It knows the file's frame; connectors,
// rules and streams decode and check their own parts of it.
package config
