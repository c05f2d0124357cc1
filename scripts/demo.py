"""Install the project and turn a messy table into DL4J batches. With Java, train a network and answer a raw row."""

import sys

import real_dl4j
from environment import ROOT, prepare, run

if __name__ == "__main__":
    out = sys.argv[1] if len(sys.argv) > 1 else "build/customers"
    prepare()
    options = "--label left --auto --batch-size 32 --shuffle --seed 1 --split 0.8 --force"
    print(f"$ dl4j-dataset convert samples/customers.csv {out} {options}", flush=True)
    run("dl4j-dataset", "convert", "samples/customers.csv", out, *options.split())
    if real_dl4j.is_available():
        print("\nTraining a DL4J network on them. The first run fetches DL4J through Maven.", flush=True)
        print(real_dl4j.run("example.TrainAndServe", ROOT / out, f"{ROOT / out}-model.zip"), end="")
    else:
        print("\nWith a JDK and Maven installed, this goes on to train a real DL4J network and to answer a raw row.")
