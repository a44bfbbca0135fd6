//! A Java virtual machine that takes HotSpot's place under an installed OpenJDK.
