package redis

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	brokerredis "github.com/taglift/taglift/broker/redis"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

const readSize = 256

// link has a second connection for acknowledgements, as a read blocks the first.
type link struct {
	*source
	out           *southbound.Output
	reader, acker *brokerredis.Client

	// pending is the position among what this member left unacknowledged, and
	// claiming that among what others did. They are "" when there is no more.
	pending, claiming string
	claimed           time.Time
}

// attach finds the position, and reports whether its entry is still there.
func (l *link) attach(ctx context.Context) (resumed bool, err error) {
	position := l.last
	if l.Mode != consume.Live {
		position, err = l.join(ctx)
	} else if position == "" {
		l.last, err = l.startPosition(ctx)
	}
	if err != nil || position == "" {
		return false, err
	}
	first, err := l.reader.XRangeN(ctx, l.stream, "-", "+", 1).Result()
	return position == origin || len(first) > 0 && !parseID(first[0].ID).after(parseID(position)), err
}

func (l *link) startPosition(ctx context.Context) (string, error) {
	switch start := l.Start; {
	case start.Offset != "":
		return parseID(start.Offset).previous(), nil
	case !start.Time.IsZero():
		return id{ms: uint64(start.Time.UnixMilli())}.previous(), nil
	case start.Latest:
		if last, err := l.reader.XRevRangeN(ctx, l.stream, "+", "-", 1).Result(); err != nil {
			return "", err
		} else if len(last) > 0 {
			return last[0].ID, nil
		}
	}
	return origin, nil
}

// join returns the group's position, or "" if it had to be created.
func (l *link) join(ctx context.Context) (position string, err error) {
	start, err := l.startPosition(ctx)
	if err == nil {
		err = l.reader.XGroupCreateMkStream(ctx, l.stream, l.Name, start).Err()
	}
	if brokerredis.Code(err) != "BUSYGROUP" {
		return "", err
	}
	l.pending = origin
	groups, err := l.reader.XInfoGroups(ctx, l.stream).Result()
	if i := slices.IndexFunc(groups, func(g redis.XInfoGroup) bool { return g.Name == l.Name }); i >= 0 {
		position = groups[i].LastDeliveredID
	}
	return position, err
}

func (l *link) Receive(ctx context.Context, take func(*message) error) error {
	var entries []redis.XMessage
	var again bool
	err := call(ctx, l.reader, func(ctx context.Context) (err error) {
		entries, again, err = l.read(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		m := l.newMessage(entry)
		if m.Event.Redelivered = again; entry.Values == nil {
			m.Body.Data, m.Problem = nil, errors.New("entry "+entry.ID+" was deleted from the stream before it was stored")
		}
		if err := take(m); err != nil {
			return err
		}
		l.last = entry.ID
	}
	return nil
}

// read also reports whether the entries have been delivered before.
func (l *link) read(ctx context.Context) (entries []redis.XMessage, again bool, err error) {
	if l.Mode == consume.Group && l.claiming == "" && time.Since(l.claimed) > l.Takeover/2 {
		l.claiming, l.claimed = origin, time.Now()
	}
	args := &redis.XReadGroupArgs{Group: l.Name, Consumer: l.Member, Streams: []string{l.stream, ">"}, Count: readSize, Block: min(consume.Poll, l.Takeover/2)}
	switch {
	case l.Mode == consume.Live:
		entries, err = only(l.reader.XRead(ctx, &redis.XReadArgs{Streams: []string{l.stream, l.last}, Count: readSize, Block: consume.Poll}))
		return entries, false, err
	case l.pending != "":
		args.Streams[1], args.Block, l.pending = l.pending, -1, ""
		if entries, err = only(l.reader.XReadGroup(ctx, args)); len(entries) > 0 {
			l.pending = entries[len(entries)-1].ID
		}
		return entries, true, err
	case l.claiming != "":
		entries, l.claiming, err = l.reader.XAutoClaim(ctx, &redis.XAutoClaimArgs{
			Stream: l.stream, Group: l.Name, Consumer: l.Member, MinIdle: l.Takeover, Start: l.claiming, Count: readSize,
		}).Result()
		if l.out.Count("taken_over", len(entries)); l.claiming == origin {
			l.claiming = ""
		}
		return entries, true, err
	}
	entries, err = only(l.reader.XReadGroup(ctx, args))
	return entries, false, err
}

// only returns the entries of a read from one stream.
func only(cmd *redis.XStreamSliceCmd) ([]redis.XMessage, error) {
	streams, err := cmd.Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if len(streams) == 0 {
		return nil, err
	}
	return streams[0].Messages, err
}

func (l *link) Commit(ctx context.Context, ids []string) error {
	if l.acker == nil {
		return nil
	}
	return call(ctx, l.acker, func(ctx context.Context) error { return l.acker.XAck(ctx, l.stream, l.Name, ids...).Err() })
}

// release lets the group's next member have at once what was read and not stored.
func (l *link) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, consume.Farewell)
	defer cancel()
	held, err := l.acker.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: l.stream, Group: l.Name, Consumer: l.Member, Start: "-", End: "+", Count: 1 << 16}).Result()
	if err != nil || len(held) == 0 {
		return err
	}
	command := []any{"XCLAIM", l.stream, l.Name, l.Member, 0}
	for _, entry := range held {
		command = append(command, entry.ID)
	}
	return l.acker.Do(ctx, append(command, "IDLE", time.Hour.Milliseconds(), "JUSTID")...).Err()
}

func (l *link) Close() {
	if l.reader.Close(); l.acker != nil {
		if l.Mode == consume.Group {
			_ = call(context.Background(), l.acker, l.release) // Otherwise that takes until takeover.
		}
		l.acker.Close()
	}
}
