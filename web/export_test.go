package web

import "github.com/taglift/taglift/web/internal/api"

// Routes returns the routes that the server really serves.
func (s *Server) Routes() []api.Route { return s.attached.Load().routes }
