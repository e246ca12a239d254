// Package appliance serves the settings and updates of the flashed image, by
// passing calls on to its root service.
package appliance

import (
	"context"
	"errors"
	"net/http"

	"github.com/taglift/taglift/internal/box"
	"github.com/taglift/taglift/web/internal/api"
)

// presence is the answer on any machine, so that pages can ask without failing.
type presence struct {
	// Box is null unless the machine runs the image.
	Box *box.Status `json:"box"`
}

// Routes returns the package's part of the API.
func Routes(*api.Env) []api.Route {
	client := box.FromEnvironment()
	plain := func(pattern, summary string, call func(context.Context) (box.Status, error)) api.Route {
		return api.JSON(pattern, api.Admin, summary, func(r *api.Request, _ api.None) (box.Status, error) { return answer(call(r.Context())) })
	}
	return []api.Route{
		api.JSON("GET /appliance", api.Viewer, "Show the flashed image's ports, network settings and version.",
			func(r *api.Request, _ api.None) (presence, error) {
				status, err := client.Status(r.Context())
				if errors.Is(err, box.ErrNoBox) {
					return presence{}, nil
				}
				status, err = answer(status, err)
				return presence{&status}, err
			}),
		api.JSON("PUT /appliance/network", api.Admin, "Try network settings. They are taken back unless they are confirmed in time.",
			func(r *api.Request, settings box.Settings) (box.Status, error) {
				return answer(client.Try(r.Context(), settings))
			}),
		plain("POST /appliance/network/confirm", "Keep the network settings that are being tried.", client.Confirm),
		plain("POST /appliance/network/take-back", "Return to the last confirmed network settings.", client.TakeBack),
		api.JSON("POST /appliance/update", api.Admin, "Install a signed bundle into the idle slot, which the next start tries.",
			func(r *api.Request, _ api.None) (box.Status, error) {
				status, err := client.Install(r.Context(), http.MaxBytesReader(r.Reply, r.Body, box.MaxBundle))
				r.Detail = status.Update.Version
				return answer(status, err)
			}).Taking("application/octet-stream"),
		plain("POST /appliance/restart", "Restart the box.", client.Restart),
	}
}

// answer gives an error its HTTP status.
func answer(status box.Status, err error) (box.Status, error) {
	_, refused := errors.AsType[*box.Refusal](err)
	switch {
	case err == nil || refused || api.Status(err) == http.StatusRequestEntityTooLarge:
		return status, err
	case errors.Is(err, box.ErrNoBox):
		return status, api.Errorf(http.StatusNotFound, "%v", err)
	}
	return status, api.Errorf(http.StatusServiceUnavailable, "%v", err)
}
