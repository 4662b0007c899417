// A conventional extender, for comparison: net/http, encoding/json, node names only, answers from memory.
// It decodes only the pod fields that it needs, which is less than one built on the Kubernetes types does.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

type request struct {
	Pod struct {
		Metadata struct{ Namespace string }
		Spec     struct {
			Volumes []struct{ PersistentVolumeClaim *struct{ ClaimName string } }
		}
	}
	NodeNames []string
}

type hostPriority struct {
	Host  string
	Score int64
}

var cluster struct {
	Zones  map[string]string   // by node
	Caches map[string][]string // nodes, by namespace/claim
}

func filter(call request) any {
	return struct{ NodeNames []string }{call.NodeNames}
}

func prioritize(call request) any {
	nodes, zones := map[string]bool{}, map[string]bool{}
	for _, volume := range call.Pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			for _, node := range cluster.Caches[call.Pod.Metadata.Namespace+"/"+claim.ClaimName] {
				nodes[node], zones[cluster.Zones[node]] = true, true
			}
		}
	}
	scores := make([]hostPriority, len(call.NodeNames))
	for at, name := range call.NodeNames {
		scores[at] = hostPriority{name, 2}
		if nodes[name] {
			scores[at].Score = 10
		} else if zones[cluster.Zones[name]] {
			scores[at].Score = 5
		}
	}
	return scores
}

func serve(verb func(request) any) http.HandlerFunc {
	return func(writer http.ResponseWriter, received *http.Request) {
		var call request
		if err := json.NewDecoder(received.Body).Decode(&call); err != nil {
			http.Error(writer, err.Error(), http.StatusBadRequest)
		} else if err := json.NewEncoder(writer).Encode(verb(call)); err != nil {
			log.Print(err)
		}
	}
}

func main() {
	address, file := os.Args[1], os.Args[2]
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &cluster)
	}
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/filter", serve(filter))
	http.Handle("/prioritize", serve(prioritize))
	log.Fatal(http.ListenAndServe(address, nil))
}
