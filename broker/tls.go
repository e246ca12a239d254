// Package broker holds what sources and sinks share when they talk to the same
// kind of server: TLS here, and dialling in a package for each protocol.
package broker

import (
	"crypto/tls"
	"crypto/x509"
	"os"
)

// Options is a connector's part of the configuration file. The methods are
// described at config.Section.
type Options interface {
	Errorf(key, format string, args ...any)
	Path(path string) string
}

// TLS is the `tls` key of every connector that has one. Files are PEM.
type TLS struct {
	CA         string `yaml:"ca"`          // trusted instead of the system's authorities
	Cert       string `yaml:"cert"`        // the gateway's certificate, for mutual TLS
	Key        string `yaml:"key"`         // its private key
	ServerName string `yaml:"server_name"` // the name in the server's certificate, if not the URL's host
}

// Config loads the files, and reports what is wrong with them to options. A
// nil TLS gives the defaults.
func (t *TLS) Config(options Options) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t == nil {
		return config
	}
	config.ServerName = t.ServerName
	if t.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(options.Path(t.CA)); err != nil {
			options.Errorf("tls.ca", "%v", err)
		} else if !config.RootCAs.AppendCertsFromPEM(pem) {
			options.Errorf("tls.ca", "%s holds no certificate in PEM form", options.Path(t.CA))
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		options.Errorf("tls", "cert and key must be given together")
	} else if t.Cert != "" {
		cert, err := tls.LoadX509KeyPair(options.Path(t.Cert), options.Path(t.Key))
		if err != nil {
			options.Errorf("tls.cert", "%v", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config
}
