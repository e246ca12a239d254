// Package ui holds the web UI's pages, as `make ui` built them.
package ui

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed dist
var dist embed.FS

// Handler serves the pages, or else one that says how to get them.
func Handler() http.Handler {
	app, _ := fs.Sub(dist, "dist/app") // The name is valid.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files, name := app, strings.TrimPrefix(r.URL.Path, "/")
		w.Header().Set("Cache-Control", "no-cache")
		if name == "" {
			name = "index.html"
			if _, err := fs.Stat(app, name); err != nil {
				files, name = dist, "dist/missing.html"
			}
		}
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		if strings.HasPrefix(name, "assets/") { // These are named after their content.
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, files, name)
	})
}
