# To set this box up, save a copy of this file as taglift.yaml, beside it, and
# take the "#" from the lines that you want. Every key is optional.
#
# A gateway.yaml and a tags.csv beside it are moved to /etc/taglift.
#
# At its next start the box applies all that, erases it from here, and leaves
# taglift.applied.yaml, which has no secrets. If there is a mistake, it applies
# nothing and writes taglift.errors.txt.

version: 1

#hostname: line1-gateway

# There is no default password. Without this, the console shows a set-up code.
#admin_password: 'a long password of your own'

# The port towards the machines.
#plant:
#  address: 192.168.10.2/24

# The port towards the brokers.
#uplink:
#  address: 10.1.2.3/24
#  gateway: 10.1.2.1
#  dns: [10.1.0.53]

#time_servers: [10.1.0.123]

#proxy: http://proxy.example:3128

# SSH is off unless there is a key here. Log in as root.
#ssh_keys:
#  - ssh-ed25519 AAAA... you@laptop

# More files from beside this one to move to /etc/taglift.
#files: [ca.pem]
