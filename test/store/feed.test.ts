// Tests the driver where no server is installed.
import { followerContract } from "./follower-contract.js";
import { memoryFollower } from "./memory-follower.js";

followerContract(memoryFollower);
