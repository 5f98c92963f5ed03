package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func main() {
	// `link: { db }` sets DATABASE_URL.
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}

	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		// CollectRows returns the query's error too.
		rows, _ := pool.Query(r.Context(), "SELECT * FROM notes ORDER BY id")
		notes, err := pgx.CollectRows(rows, pgx.RowToMap)
		reply(w, http.StatusOK, notes, err)
	})

	http.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		rows, _ := pool.Query(r.Context(), "INSERT INTO notes (text) VALUES ($1) RETURNING *", string(text))
		note, err := pgx.CollectOneRow(rows, pgx.RowToMap)
		reply(w, http.StatusCreated, note, err)
	})

	log.Fatal(http.ListenAndServe(os.Getenv("HOST")+":"+os.Getenv("PORT"), nil))
}

func reply(w http.ResponseWriter, status int, body any, err error) {
	if err != nil {
		log.Print(err)
		http.Error(w, "Internal Server Error", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(body)
}
