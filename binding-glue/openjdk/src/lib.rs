//! The MMTk binding for OpenJDK, in every release. Its other half is the C++ in `binding-glue/hotspot`.
//!
//! HotSpot decides when the world stops and reports the roots. Objects are sized and scanned here,
//! without a call into C++ except for the frames of virtual threads.

mod abi;
mod allocation;
mod archive;
mod barrier;
mod binding;
mod collection;
mod cycles;
mod deduplication;
mod exports;
mod fatal;
mod generation_flags;
mod heap;
mod heap_walk;
mod init_cell;
mod monitoring;
mod mutators;
mod native_memory;
mod object;
mod object_model;
mod options;
mod packets;
mod pause;
mod phases;
mod pumps;
mod references;
mod referents;
mod roots;
mod scanning;
mod slot;
mod startup;
mod unstarted;
mod workers;
