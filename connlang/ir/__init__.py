"""The intermediate representation (IR): what every network lowers to, its passes, and what executors take."""
