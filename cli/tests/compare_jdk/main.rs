//! `numagc compare` with real JVMs: those of `numagc jdk`, or of the JDK in `NUMAGC_TEST_JDK`.

mod dacapo;
mod own_command;
mod scratch;
