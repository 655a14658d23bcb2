#pragma once

/// The only thing in which the two programs differ.
int edition();
