package changes

import (
	"fmt"
	"mime"
	"sync"
	"time"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/backup"
	"github.com/taglift/taglift/web/internal/workspace"
)

// BackupOptions say how to make a backup.
type BackupOptions struct {
	// Passphrase has secrets and private keys included, encrypted. Without one they are left out.
	Passphrase string `json:"passphrase,omitempty"`
}

// Restoration is a backup, in base64, and its passphrase if it has one.
type Restoration struct {
	Archive    []byte `json:"archive"`
	Passphrase string `json:"passphrase,omitempty"`
}

// Restored says what became of a backup.
type Restored struct {
	Site  string    `json:"site"`
	Made  time.Time `json:"made"`
	Notes []string  `json:"notes,omitempty"`
}

func (s *service) backupRoutes() []api.Route {
	var one sync.Mutex // An archive, and the key from a passphrase, take much memory.
	return []api.Route{
		api.Raw("POST /backup", api.Admin, "An archive of the saved configuration and its files", "application/zip", func(r *api.Request, in BackupOptions) error {
			one.Lock()
			defer one.Unlock()
			if r.Detail = "without secrets"; in.Passphrase != "" {
				r.Detail = "with encrypted secrets"
			}
			data, err := backup.Make(s.disk, s.Gateway.Plan().Config.Site.ID, in.Passphrase)
			return s.download(r, "backup", data, err)
		}),
		api.JSON("POST /restore", api.Admin, "Replace the draft with a backup, to review and apply", func(r *api.Request, in Restoration) (Restored, error) {
			one.Lock()
			defer one.Unlock()
			return s.restore(r, in)
		}),
		api.Raw("GET /support", api.Admin, "An archive for whoever helps with a fault, without secrets", "application/zip", func(r *api.Request, _ api.None) error {
			data, err := s.supportBundle()
			return s.download(r, "support", data, err)
		}),
	}
}

func (s *service) restore(r *api.Request, in Restoration) (out Restored, err error) {
	b, err := backup.Read(in.Archive, in.Passphrase)
	if err != nil {
		return out, err
	}
	out.Site, out.Made, r.Detail = b.Site, b.Made, "a backup of "+b.Made.Format(time.RFC3339)
	_, err = s.Change(r, func(d *workspace.Draft) (err error) {
		out.Notes, err = b.Restore(d)
		return err
	})
	return out, err
}

func (s *service) download(r *api.Request, kind string, data []byte, err error) error {
	if err != nil {
		return err
	}
	name := fmt.Sprintf("taglift-%s-%s-%s.zip", s.Gateway.Plan().Config.Site.ID, kind, time.Now().Format("20060102-150405"))
	r.Reply.Header().Set("Content-Type", "application/zip")
	r.Reply.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = r.Reply.Write(data) // The client has gone.
	return nil
}
