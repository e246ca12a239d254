package sinktest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/taglift/taglift/northbound"
)

// WebPeer starts a web server for the suite. It wants a login, and keeps what
// keep makes of each request but OPTIONS. options are the sink's further ones,
// each on a line.
func WebPeer(t *testing.T, options string, keep func(r *http.Request, body []byte) northbound.Record) Peer {
	const maxBody = 64 << 10
	var mu sync.Mutex
	held, count := map[string][]northbound.Record{}, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		switch user, password, _ := r.BasicAuth(); {
		case err != nil, r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case user != "plant" || password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case len(body) > maxBody:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		default:
			mu.Lock()
			defer mu.Unlock()
			held[r.URL.Path] = append(held[r.URL.Path], keep(r, body))
		}
	}))
	t.Cleanup(server.Close)
	return Peer{
		Addr: server.Listener.Addr().String(), MaxMessage: maxBody,
		Restart: func(*testing.T) { server.CloseClientConnections() },
		Destination: func(*testing.T) Destination {
			count++
			path := fmt.Sprint("/in/", count)
			return Login("url: http://ADDR"+path+"\nusername: plant\npassword: PASSWORD\nkeep_alive: 100ms\n"+options, func() []northbound.Record {
				mu.Lock()
				defer mu.Unlock()
				return slices.Clone(held[path])
			})
		},
	}
}
