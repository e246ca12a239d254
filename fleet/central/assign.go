package central

import (
	"crypto/sha256"
	"encoding/binary"
)

// assign gives each partition to the worker with which it hashes highest, among those
// that do not yet have their even share. Every worker computes the same from the same
// lists, and few partitions move when a worker comes or goes.
func assign(partitions []partitionID, workers []string) map[partitionID]string {
	owners, load := map[partitionID]string{}, map[string]int{}
	// Some get one more than the others, until the remainder is used up.
	even, remainder := len(partitions)/len(workers), len(partitions)%len(workers)
	for _, id := range partitions {
		var best uint64
		for _, worker := range workers {
			sum := sha256.Sum256([]byte(id.String() + " " + worker))
			hasRoom := load[worker] < even || load[worker] == even && remainder > 0
			if score := binary.BigEndian.Uint64(sum[:]); hasRoom && score >= best {
				best, owners[id] = score, worker
			}
		}
		if load[owners[id]]++; load[owners[id]] > even {
			remainder--
		}
	}
	return owners
}
