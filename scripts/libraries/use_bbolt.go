// SPDX-License-Identifier: GPL-2.0-only
package main

import (
	"os"

	bolt "go.etcd.io/bbolt"
)

func main() {
	db, err := bolt.Open("data", 0o644, nil)
	if err == nil {
		err = db.Update(func(tx *bolt.Tx) error {
			_, err := tx.CreateBucket([]byte(os.Args[1]))
			return err
		})
	}
	if err != nil {
		panic(err)
	}
}
