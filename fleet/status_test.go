package fleet

import (
	"testing"
	"time"

	"github.com/taglift/taglift/fleet/internal/hub"
)

func TestASiteIsSilentAfterThreeHeartbeats(t *testing.T) {
	for age, want := range map[time.Duration]string{3 * time.Minute: healthy, 4 * time.Minute: silent} {
		if s := describe("a", 1, hub.Heard{Heartbeat: hub.Heartbeat{Every: 60, Version: 1}, At: time.Now(), Age: age}); s.Health != want {
			t.Errorf("after %v, it is %+v", age, s)
		}
	}
}
