"""One rig check as a process: a pickled rig and frame on standard input, pickled findings on standard output."""

import pickle
import sys

from geo_perception.omni.check import check_rig

if __name__ == "__main__":
    rig, images = pickle.load(sys.stdin.buffer)
    check = check_rig(rig, [images])
    pickle.dump((check.findings, check.error), sys.stdout.buffer)
