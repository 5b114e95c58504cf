#pragma once

#define PLUGINLIB_EXPORT_CLASS(Derived, Base) \
  extern "C" Base* create_plugin() { return new Derived; }
