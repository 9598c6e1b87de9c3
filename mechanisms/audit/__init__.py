"""What has become of the mechanisms that recorded Try items rest on."""
