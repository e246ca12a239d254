package nats_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/nats"
)

func TestMain(m *testing.M) {
	natscluster.ServeIfAsked()
	os.Exit(m.Run())
}

// Interleaved writers, and a repeated ID, are what would break a chain of expected IDs.
func TestSitesShareAReplicatedStream(t *testing.T) {
	t.Parallel()
	cluster := natscluster.Start(t, 3)
	for name, discard := range map[string]jetstream.DiscardPolicy{"OLD": jetstream.DiscardOld, "NEW": jetstream.DiscardNew} {
		testenv.Eventually(t, "the stream", func() bool {
			_, err := cluster.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{name + ".*"}, Replicas: 3, Discard: discard})
			return err == nil
		})
		cluster.Leader(t, name)
		cluster.AwaitRoutes(t, name+".north")
		var sites sync.WaitGroup
		for _, site := range []string{"north", "south"} {
			options := config.Parse("sink", fmt.Sprintf("{url: %q, subject: '%s.{site}', jetstream: %[2]s}", cluster.URL, name), new(config.Report))
			sink := nats.Connector().New(northbound.Setup{Site: site, Options: options, Settings: northbound.Settings{MaxInFlight: 64}, Log: slog.Default()})
			must(sink.Open(t.Context()))(t)
			var records []northbound.Record
			for _, n := range []int{0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9} {
				records = append(records, northbound.Record{ID: fmt.Sprint(site, n), Key: name + "." + site})
			}
			sites.Go(func() {
				defer sink.Close()
				ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
				defer cancel()
				for len(records) > 0 {
					outcomes := sink.Send(ctx, records)
					if outcomes[0].Verdict != northbound.Accepted && outcomes[0].Verdict != northbound.Retry {
						t.Errorf("%s: %+v", name, outcomes[0])
						return
					}
					for i := 0; i < len(outcomes) && outcomes[i].Verdict == northbound.Accepted; i++ {
						records = records[1:]
					}
				}
			})
		}
		sites.Wait()
		if n := must(cluster.JS.Stream(t.Context(), name))(t).CachedInfo().State.Msgs; n != 20 {
			t.Errorf("%s has %d messages", name, n)
		}
	}
}
